sources += files('roll_call.c')
