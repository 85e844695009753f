sources += files('deflate.c', 'roll_call.c')
