add_executable(swarm swarm/main.c swarm/fault.c swarm/flock.c swarm/jobs.c swarm/terrain.c)
target_link_libraries(swarm tkl_probe m)

add_executable(hog swarm/hog.c swarm/fault.c)
target_link_libraries(hog Threads::Threads)

add_executable(utrace_frames utrace_frames.c)
target_link_libraries(utrace_frames tickline_library)

add_executable(longest_zones longest_zones.c)
target_link_libraries(longest_zones tickline_library)
