# cmake -DPROGRAM=tickline -DFOLDER=man1 -P ManualPages.cmake
# Asks the program which commands it has, and for the page of each.
file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
execute_process(COMMAND ${PROGRAM} --complete "" OUTPUT_VARIABLE offers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[^\t\n]+" commands "${offers}")
list(TRANSFORM commands STRIP)
foreach(command ${commands})
    execute_process(COMMAND ${PROGRAM} --manual ${command} OUTPUT_FILE ${FOLDER}/tickline-${command}.1
                    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
execute_process(COMMAND ${PROGRAM} --manual OUTPUT_FILE ${FOLDER}/tickline.1 COMMAND_ERROR_IS_FATAL ANY)
