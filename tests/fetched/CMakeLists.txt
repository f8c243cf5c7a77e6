# A user's project, which fetches COMMIT from REPOSITORY. scripts/check_fetched.sh builds it.
cmake_minimum_required(VERSION 3.22)
project(fetched LANGUAGES C)

include(FetchContent)
FetchContent_Declare(autotune GIT_REPOSITORY "${REPOSITORY}" GIT_TAG "${COMMIT}")
FetchContent_MakeAvailable(autotune)

get_directory_property(subdirectories DIRECTORY "${autotune_SOURCE_DIR}" SUBDIRECTORIES)
if(CMAKE_BUILD_TYPE OR CMAKE_C_STANDARD OR DEFINED CMAKE_INSTALL_BINDIR OR subdirectories)
  message(FATAL_ERROR "autotune's settings or tests reached the project that fetched it.")
endif()

file(CONFIGURE OUTPUT main.c CONTENT [[
#include "sumMatrix_tuned.h"
int main(void)
{
    const autotune_gpu gpu = {"NVIDIA H200", 9, 0, 132};
    return sumMatrix_select(&gpu, 5000, 3000).match != AUTOTUNE_MATCH_GPU;
}
]])
add_executable(app "${PROJECT_BINARY_DIR}/main.c")
autotune_add(app SPEC sumMatrix RESULTS "${PROJECT_BINARY_DIR}/tuning"
             REPLAY "${autotune_SOURCE_DIR}/recordings/sumMatrix_h200.csv")
