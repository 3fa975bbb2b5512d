# awk -f extract.awk PAGE.md...
# Takes three kinds of fenced block out of the manual's pages:
#   a program   a cpp block with a line that starts with `int main()`; if `main` is still open at the block's end,
#               the next cpp blocks too
#   its output  the text blocks between those, and the first after the program, unless a heading comes first
#   a file      a block whose first line is `// NAME.ext`, which every program of the page finds in its folder
# Writes the programs to programs.inc, for manual_programs.cpp, and the rest to pages.inc, for docs_test.cpp.

FNR == 1 {
  page = FILENAME
  gsub(/.*\/|\.md$/, "", page)
  gsub(/[^A-Za-z0-9]/, "_", page)
  programs_on_page = awaits_output = 0
}

/^```/ {
  if (inside) end_block()
  else start_block(substr($0, 4))
  next
}

!inside {
  if (/^#/) awaits_output = 0
  next
}

{
  if (text == "" && /^\/\/ [A-Za-z0-9_-]+\.[a-z]+$/) file_name = $2
  text = text $0 "\n"
  # Unlike the real main, a function in a namespace may omit its `return` only if its type is deduced.
  if (language == "cpp" && sub(/^int main\(\)/, "auto main()")) has_main = 1
  if (/^#include/) {
    includes = includes $0 "\n"
    $0 = ""
  }
  if (language == "cpp" && /^[^ ]/) ends_function = /^}$|^}  |^auto main.*}$/
  code = code $0 "\n"
}

function start_block(its_language) {
  inside = 1
  language = its_language
  first_line = FNR + 1
  text = code = includes = file_name = has_main = ends_function = ""
}

function end_block() {
  inside = 0
  if (has_main) {
    name = page "_" (++programs_on_page)
    names[++programs] = name
    page_of[name] = page
    all_code = all_code "namespace " name " {\n"
    main_is_open = 1
  }
  if (main_is_open && language == "cpp" && (has_main || file_name == "")) {
    all_includes = all_includes includes
    all_code = all_code "#line " first_line " \"" FILENAME "\"\n" code (ends_function ? "}\n" : "")
    main_is_open = !ends_function
    awaits_output = ends_function
  } else if (file_name != "") {
    files_of[page] = files_of[page] "{\"" file_name "\", " literal(text) "},"
  } else if (language == "text" && (awaits_output || main_is_open)) {
    output_of[name] = output_of[name] " " literal(text)
    awaits_output = 0
  }
}

function literal(string) {
  return "R\"manual(" string ")manual\""
}

END {
  print all_includes all_code "const std::map<std::string, int (*)()> programs{" > "programs.inc"
  for (i = 1; i <= programs; i++) {
    name = names[i]
    print "{\"" name "\", status_of<" name "::main>}," > "programs.inc"
    print "{\"" name "\", {" files_of[page_of[name]] "}, {" output_of[name] "}}," > "pages.inc"
  }
  print "};" > "programs.inc"
}
