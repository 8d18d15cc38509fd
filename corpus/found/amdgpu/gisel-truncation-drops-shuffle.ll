; llc: 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -global-isel
; pass: amdgpu-prelegalizer-combiner
; kind: miscompile
; wrong: A vector of truncated elements becomes one truncation of their source vector without a check of their order, so the swap is lost.
; source: https://github.com/llvm/llvm-project/pull/185834
; confirmed: reading

define <2 x i32> @swap_and_narrow(ptr addrspace(1) %in) {
  %x = load <2 x i64>, ptr addrspace(1) %in
  %swapped = shufflevector <2 x i64> %x, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %result = trunc <2 x i64> %swapped to <2 x i32>
  ret <2 x i32> %result
}
