use std::io::Write;
use std::process::{Command, Stdio};

use super::*;
use crate::testing;

fn targets() -> [Target; 3] {
    let shaders = Target::new("amdgcn-amd-amdpal", "gfx1030", "", 22).unwrap();
    [Target::new("riscv32", "", "+m,+a,+d,+v", 22).unwrap(), testing::amdgpu("gfx1100", 22), shaders]
}

#[test]
fn a_name_tells_its_type() {
    for ty in [Ty::I32, Ty::int(128), Ty { lanes: 4, ..Ty::float(16) }] {
        assert_eq!(Ty::of_value(&format!("%{}.12", ty.tag())), Some(ty));
    }
    assert_eq!(["%in", "%t.3", "%loop.4", "%join.5", "%exit.6", "%carried.7", "%id"].map(Ty::of_value), [None; 7]);
}

#[test]
fn shrinking_ends_with_next_to_nothing() {
    for (target, index) in targets().into_iter().flat_map(|target| (0..20).map(move |index| (target, index))) {
        let mut text = module(target, "", 1, index..index + 1)[PRELUDE.len()..].to_owned();
        while let Some(next) = smaller(&text).into_iter().next() {
            text = next;
        }
        assert!(!text.contains("store") && !text.contains("call"), "{text}");
    }
}

#[test]
#[ignore = "needs opt-22"]
fn functions_their_smaller_versions_and_their_mutants_are_valid() {
    for (target, pass) in targets()
        .into_iter()
        .flat_map(|target| ["", "prologepilog", "si-wqm", "si-insert-waitcnts"].map(|pass| (target, pass)))
    {
        let mut text = module(target, pass, 7, 0..300);
        for index in 300..305 {
            let versions = smaller(&module(target, pass, 7, index..index + 1)[PRELUDE.len()..]);
            text.extend(
                versions.iter().enumerate().map(|(at, version)| version.replacen("@f", &format!("@g{at}_"), 1)),
            );
        }
        let seeds = module(target, pass, 7, 305..330)[PRELUDE.len()..].to_owned();
        text += &mutate(&seeds, &mut Unstructured::new(&crate::generate::bytes(7, 0)));
        let triple = format!("-mtriple={}", target.spec().triple);
        let mut opt = Command::new("opt-22")
            .args([&triple, "-passes=verify", "-disable-output"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        opt.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(opt.wait().unwrap().success(), "{target:?} {pass}");
    }
}

#[test]
fn each_kind_of_mutation_of_ir_happens() {
    let seed = "define i8 @f(i8 %a, i8 %b, <2 x i8> %v) {\r\n  %c = or disjoint i8 %a, %b\r\n  \
        %d = call i8 @llvm.smin.i8(i8 %c, i8 %a)\r\n  %e = icmp samesign ult i8 %d, %b\r\n  \
        %w = mul <2 x i8> %v, %v\r\n  ret i8 %d\r\n}\r\n";
    let mutant = |index| mutate(seed, &mut Unstructured::new(&crate::generate::bytes(1, index)));
    let all: String = (0..200).map(mutant).collect();
    for line in ["= xor i8 %a, %b", "i8 %b, %a", "@llvm.umax.i8(", "= icmp eq i8", "%a, -1", "%v, splat (i8 "] {
        assert!(all.contains(line), "{line}");
    }
    assert!(!all.contains("xor disjoint"));
}

#[test]
fn blocks_in_another_order_than_their_flow_are_not_joined() {
    let [define, store] = ["  %i8.1 = load i8, ptr %p\n  br label %use\n", "  store i8 %i8.1, ptr %p\n  ret void\n"];
    for end in ["", "last:\n  ret void\n"] {
        let text =
            format!("define void @f(ptr %p) nounwind {{\nentry:\n  br label %def\nuse:\n{store}def:\n{define}{end}}}");
        assert!(smaller(&text).iter().all(|version| version.contains("def:")), "{text}");
    }
}

#[test]
fn a_number_is_cut_to_any_width() {
    assert_eq!([8, 128, 256].map(|bits| Ty::int(bits).number(255)), ["-1", "255", "255"]);
}
