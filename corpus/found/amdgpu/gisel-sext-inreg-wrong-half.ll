; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: regbankselect
; kind: miscompile
; wrong: G_SEXT_INREG from more than 32 bits in VGPRs builds the high half from the low half.
; source: none found
; confirmed: reading

define i64 @extend_48_bits(i64 %x) {
  %narrow = trunc i64 %x to i48
  %result = sext i48 %narrow to i64
  ret i64 %result
}
