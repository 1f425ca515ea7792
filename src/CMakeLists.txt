# Dependencies point one way, down this list. The probe stands apart.
set(library_modules api view record export fleet sql analysis readers model os base)

set(objects)
foreach(module ${library_modules})
    add_subdirectory(${module})
    list(APPEND objects $<TARGET_OBJECTS:tkl_${module}>)
    list(APPEND modules tkl_${module})
endforeach()

add_library(tickline_library STATIC ${objects})
set_target_properties(tickline_library PROPERTIES OUTPUT_NAME tickline EXPORT_NAME library
                                                  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tickline_library PUBLIC "$<BUILD_INTERFACE:${modules}>")
add_library(tickline::library ALIAS tickline_library)
set(TKL_MODULES ${modules} PARENT_SCOPE)

add_subdirectory(cli)
add_subdirectory(probe)
add_subdirectory(lttng)
