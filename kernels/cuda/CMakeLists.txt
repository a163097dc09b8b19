if(TUMBLE_GPU_LAUNCHER STREQUAL "cuda")
  tumble_library(cuda SOURCES launcher.cu searcher.cu stepper.cu PUBLIC tumble_data PRIVATE tumble_physics ${CMAKE_DL_LIBS})
  # These keep every operation correctly rounded, as it is on the CPU.
  target_compile_options(tumble_cuda PRIVATE
    --fmad=false --prec-div=true --prec-sqrt=true --ftz=false --resource-usage ${TUMBLE_CUDA_CODE})
  # So that a multiprocessor holds eight warps of any kernel.
  target_compile_options(tumble_cuda PRIVATE --maxrregcount=240)
  set_target_properties(tumble_cuda PROPERTIES CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/keep_log.sh)
elseif(TUMBLE_GPU_LAUNCHER STREQUAL "host")
  tumble_library(cuda SOURCES launcher.cu searcher.cu stepper.cu PUBLIC tumble_data PRIVATE tumble_physics thrust_headers)
  set_source_files_properties(launcher.cu searcher.cu stepper.cu PROPERTIES LANGUAGE CXX)
  target_compile_definitions(tumble_cuda PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
else()
  tumble_library(cuda SOURCES absent.cpp PUBLIC tumble_data)
endif()
