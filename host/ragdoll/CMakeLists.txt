tumble_library(ragdoll
  SOURCES anatomy.cpp binding.cpp body_frames.cpp body_plan.cpp bone_map.cpp bone_motion.cpp
          bone_tree.cpp box_tree.cpp fit.cpp fit_scene.cpp gait.cpp general.cpp general_joints.cpp
          ground_loads.cpp grounding.cpp humanoid.cpp inverse_dynamics.cpp joint_range.cpp
          limb_search.cpp load_solver.cpp mjcf.cpp padding.cpp ragdoll.cpp rests.cpp retarget.cpp
          scene.cpp sides.cpp skin.cpp skin_shapes.cpp sliding.cpp soles.cpp stated.cpp
          support_shapes.cpp supports.cpp swept_space.cpp travel.cpp up_axis.cpp
  PUBLIC tumble_motion tumble_data
  PRIVATE tumble_physics)
