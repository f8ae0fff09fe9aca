"""What the Dockerfile starts."""

import demo

print(demo.net.load().info)
