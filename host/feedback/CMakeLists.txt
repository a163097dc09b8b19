tumble_library(feedback
  SOURCES crowd.cpp lead.cpp learning.cpp matrix.cpp plan_rows.cpp regulator.cpp
  PUBLIC tumble_sim
  PRIVATE tumble_cpu)
