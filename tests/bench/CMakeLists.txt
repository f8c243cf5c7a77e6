# How often the race is right. The full run is in docs/statistics.md; a short one is a test.
add_executable(race_quality race_quality.c race_trial.c)
target_link_libraries(race_quality PRIVATE autotune_results)
add_test(NAME unit.search_race_quality
         COMMAND race_quality --quick "${PROJECT_SOURCE_DIR}/tests/data/race_h100_cold.csv")
