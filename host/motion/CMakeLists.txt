tumble_library(motion
  PUBLIC tumble_core Eigen3::Eigen)
# Eigen's own vector code sums in another order, and fuses on Arm, which would change the bits.
target_compile_definitions(tumble_motion PUBLIC EIGEN_DONT_VECTORIZE)
