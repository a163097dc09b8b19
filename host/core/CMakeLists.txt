tumble_library(core
  PUBLIC fmt::fmt
  PRIVATE OpenSSL::Crypto TBB::tbb Threads::Threads)
target_compile_definitions(tumble_core PUBLIC TUMBLE_VERSION="${PROJECT_VERSION}")
