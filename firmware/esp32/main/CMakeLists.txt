set(model "${CMAKE_CURRENT_LIST_DIR}/../../model/nano_model.c")
if(NOT EXISTS "${model}")
    message(FATAL_ERROR "There is no model yet. Run: rbfhand export --format c --output firmware/model")
endif()
set(core clean.c mlx90640.c nano.c network.c protocol.c reader.c worker.c)
list(TRANSFORM core PREPEND "../../core/")
idf_component_register(SRCS main.c ${core} "${model}"
                       INCLUDE_DIRS "../../core"
                       PRIV_REQUIRES esp_driver_i2c esp_driver_usb_serial_jtag esp_timer)
