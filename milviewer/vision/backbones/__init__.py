"""The pretrained networks: downloading, building and running them."""
