cdi:
  staticPath: /etc/cdi
  dynamicPath: /var/run/cdi
