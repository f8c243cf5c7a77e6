# A program whose kernel is tuned during its build.
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/app
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES CUDA)

find_package(Autotune REQUIRED)

add_executable(app main.cu)
autotune_add(app SPEC add.yaml RESULTS tuning)
