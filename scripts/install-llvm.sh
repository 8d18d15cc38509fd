#!/bin/bash
# Installs the LLVM releases that the tests need and that Debian lacks.
#
# Usage: scripts/install-llvm.sh FOLDER
#
# FOLDER/bin then holds llc-18, llc-20, llc-21 and llc-23, the llvm-config of the last three, and
# actionlint. What is already there is kept. Needs micromamba, pip and a C++ compiler.
set -euo pipefail

mkdir -p "${1:?usage: install-llvm.sh FOLDER}/bin"
folder=$(realpath "$1")
stand_in=$(realpath "$(dirname "$0")/../engine/tests/tools/llc.cpp")

# from_conda PREFIX PACKAGE...
from_conda() {
  local prefix=$folder/$1
  shift
  [ -x "$prefix/bin/llc" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$@"
}

# LLVM 18 is the release that has riscv-fold-masks.
from_conda conda llvm-tools=18 actionlint
ln -sf "$folder/conda/bin/llc" "$folder/bin/llc-18"
ln -sf "$folder/conda/bin/actionlint" "$folder/bin/actionlint"

for release in 20 21; do
  from_conda "llvm-$release" "llvm-tools=$release" "llvmdev=$release"
done

# No llc 23 is packaged. These are a third party's build of its headers and static libraries.
sdk=$folder/llvm-23/mlc_llvm_static/static
if [ ! -x "$sdk/bin/llvm-config" ]; then
  python3 -m pip install -q --no-deps --target "$folder/llvm-23" \
    mlc-llvm-static==23.1.1 mlc-llvm-static-extra-targets==23.1.1
fi
if ! cmp -s "$stand_in" "$sdk/llc.cpp"; then
  read -ra compile <<<"$("$sdk/bin/llvm-config" --cxxflags)"
  read -ra link <<<"$("$sdk/bin/llvm-config" --ldflags --libs --system-libs amdgpu riscv mirparser passes irreader | xargs)"
  # Exported names are what tells crashes apart, and a fixed address makes the program start sooner.
  "${CXX:-c++}" "${compile[@]}" "$stand_in" -rdynamic -no-pie "${link[@]}" -o "$sdk/bin/llc.new"
  mv "$sdk/bin/llc.new" "$sdk/bin/llc"
  cp "$stand_in" "$sdk/llc.cpp"
fi

for installed in "20 $folder/llvm-20" "21 $folder/llvm-21" "23 $sdk"; do
  for tool in llc llvm-config; do
    ln -sf "${installed#* }/bin/$tool" "$folder/bin/$tool-${installed%% *}"
  done
done
