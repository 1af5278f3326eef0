# Run by every build. Writes commit.cc in the current directory, unless it already names the commit.

set(git_dir ${CMAKE_CURRENT_LIST_DIR}/../../.git)
if(EXISTS ${git_dir})
  execute_process(COMMAND git --git-dir ${git_dir} rev-parse HEAD
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
elseif(DEFINED ENV{GIT_COMMIT})
  set(commit $ENV{GIT_COMMIT})
else()
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT commit.cc CONTENT "namespace intel_gpu { const char* Commit() { return \"${commit}\"; } }\n")
