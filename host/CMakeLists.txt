# Each folder is one target, and includes only those before it.
foreach(folder core arrays motion points game formats ragdoll settings loading episode balance sim feedback store run view score cli)
  add_subdirectory(${folder})
endforeach()
if(TUMBLE_PYTHON)
  add_subdirectory(python)
endif()
