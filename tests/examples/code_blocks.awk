# awk -v language=cpp -f code_blocks.awk PAGE.md
# Prints a page's fenced blocks of one language. Errors in C++ then name the page's lines.
/^```/ {
  inside = $0 == "```" language
  if (inside && language == "cpp") printf "#line %d \"%s\"\n", NR + 1, FILENAME
  next
}
inside
