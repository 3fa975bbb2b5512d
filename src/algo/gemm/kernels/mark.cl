// Never launched. A bundle that holds it was recorded where tensor cores paid for this type: see trial.cpp.
kernel void tensor_cores_pay(void) {}
