tumble_library(motion
  SOURCES animation.cpp bone_names.cpp calibration.cpp euler.cpp geometry.cpp glitches.cpp
          length_limit.cpp pose.cpp smpl.cpp trajectory.cpp
  PUBLIC tumble_core Eigen3::Eigen)
# Eigen's own vector code sums in another order, and fuses on Arm, which would change the bits.
target_compile_definitions(tumble_motion PUBLIC EIGEN_DONT_VECTORIZE)
