tumble_library(sim
  SOURCES batch.cpp carried_batch.cpp cpu_backend.cpp cross_check.cpp cuda_backend.cpp gpu.cpp guide.cpp
          imitation_task.cpp pieces.cpp planner_state.cpp
          planner.cpp policy.cpp record.cpp recovery.cpp reference.cpp schedule.cpp simulator.cpp
          simulator_inputs.cpp simulator_state.cpp spooled_batch.cpp stored_state.cpp traits.cpp upsets.cpp
  PUBLIC tumble_balance
  PRIVATE tumble_cpu tumble_cuda TBB::tbb)
