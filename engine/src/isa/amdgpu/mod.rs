//! AMDGPU instruction families.
