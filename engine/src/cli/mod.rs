pub fn main() {
    let a: Vec<String> = std::env::args().collect();
    if a[1] == "import" {
        println!(
            "{:?}",
            crate::target::import(a[2].as_ref(), "c++".as_ref(), &crate::target::Arch::ALL, "engine/tables".as_ref())
        );
        return;
    }
    let text = std::fs::read_to_string(&a[1]).unwrap();
    let spec = crate::mir::text::FileHints::of(&text).flags.spec(22).unwrap();
    match crate::mir::Module::parse(&text, crate::target::Target::from_spec(&spec).unwrap()) {
        Ok(m) => print!("{m}"),
        Err(e) => eprintln!("{}", e.render(&a[1])),
    }
}
