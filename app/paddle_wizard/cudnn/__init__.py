"""cuDNN and NVIDIA's other libraries: reading the user's own, and placing them."""
