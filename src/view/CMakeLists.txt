tkl_module(view tkl_export tkl_sql tkl_analysis tkl_readers $<TARGET_NAME_IF_EXISTS:PkgConfig::CIVETWEB>)
target_include_directories(tkl_view SYSTEM PRIVATE ${CIVETWEB_INCLUDE_DIRS}) # loaded on demand

set(web ${PROJECT_SOURCE_DIR}/web)
set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${web} ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
list(TRANSFORM assets PREPEND ${web}/ OUTPUT_VARIABLE asset_paths)
add_custom_command(OUTPUT assets.c DEPENDS ${asset_paths} ${embed} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${web} "-DFILES=${assets}" -DOUTPUT=assets.c -P ${embed})
target_sources(tkl_view PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
