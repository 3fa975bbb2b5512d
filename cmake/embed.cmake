# kernwerk_embed(<target> NAMESPACE <ns> BASE <dir> FILES <file>...)
# Compiles text files into <target>. It defines
#   const std::map<std::string_view, std::string_view>& <ns>::embedded_files();
# whose keys are the paths below <dir>.
function(kernwerk_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAMESPACE;BASE" "FILES")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DNAMESPACE=${arg_NAMESPACE}" "-DBASE=${arg_BASE}"
            "-DFILES=${arg_FILES}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${arg_FILES} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding the kernels of ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(text "#include <map>\n#include <string_view>\n\nnamespace ${NAMESPACE} {\n")
  string(APPEND text "const std::map<std::string_view, std::string_view>& embedded_files() {\n")
  # Never destroyed, so that the destructors of static objects may still build kernels.
  string(APPEND text "  static const auto* files = new std::map<std::string_view, std::string_view>{\n")
  foreach(path IN LISTS FILES)
    file(READ "${path}" content)
    file(RELATIVE_PATH name "${BASE}" "${path}")
    string(APPEND text "{\"${name}\", R\"kw_embedded(${content})kw_embedded\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "${text}  };\n  return *files;\n}\n}\n")
endif()
