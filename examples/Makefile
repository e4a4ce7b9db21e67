# Builds an example without CMake. PKG_CONFIG_PATH must have the installed lib/pkgconfig.
CXXFLAGS += $(shell pkg-config --cflags quartet)
LDLIBS += $(shell pkg-config --libs quartet)

first_steps: first_steps.cpp
