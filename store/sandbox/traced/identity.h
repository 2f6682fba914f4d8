/* Gives a traced builder the layout's user, group and host name. */
#pragma once

#include "store/trace/tracer.h"

void identity_add_rules(struct tracer *tracer);
