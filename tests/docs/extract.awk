# Makes one program of the C++ blocks in the given pages. A block with main() is a function of its own, and the other
# blocks of a page, in order, are the body of one.
function finish_page() {
  if (body != "") add("void main() {\n" body "}\n")
  body = ""
}
function add(code) {
  functions = functions "namespace example" ++count " {\n" code "}\n"
  calls = calls "  example" count "::main(" (code ~ /main\(int/ ? "1, argv" : "") ");\n"
}
FNR == 1 { finish_page() }
/^```/ && inside {
  if (sub(/int main\(/, "void main(", block)) add(block); else body = body block
  inside = 0
}
inside && /^#include/ { print; block = block "\n"; next }
inside { block = block $0 "\n" }
/^```cpp/ { inside = 1; block = "#line " FNR + 1 " \"" FILENAME "\"\n" }
END {
  finish_page()
  print "#include <iostream>\n" functions "int main(int, char** argv) {\n" calls "}"
}
