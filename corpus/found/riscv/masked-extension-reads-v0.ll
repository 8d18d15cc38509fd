; llc: 19 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: greedy
; kind: miscompile
; wrong: The source of a masked vzext may be allocated to v0, which also holds the mask. The specification reserves an encoding that reads one register at two element widths, so hardware may trap on it.
; source: none found
; confirmed: reading

define <vscale x 4 x i32> @widen(<vscale x 4 x i32> %old, <vscale x 64 x i1> %bits, i64 %n) {
  %x = bitcast <vscale x 64 x i1> %bits to <vscale x 4 x i16>
  %mask = call <vscale x 4 x i1> @llvm.vector.extract.nxv4i1.nxv64i1(<vscale x 64 x i1> %bits, i64 0)
  %wide = call <vscale x 4 x i32> @llvm.riscv.vzext.mask.nxv4i32.nxv4i16.i64(<vscale x 4 x i32> %old, <vscale x 4 x i16> %x, <vscale x 4 x i1> %mask, i64 %n, i64 0)
  ret <vscale x 4 x i32> %wide
}
