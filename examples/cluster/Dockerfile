# NVIDIA's tritonserver image, with a Python that the runtime has a wheel for.
ARG TRITON_IMAGE
FROM ${TRITON_IMAGE}

# The context is the pack. The wheels come first, so that a new model does not reinstall them.
COPY requirements.txt /opt/pack/requirements.txt
RUN python3 -m pip install --no-cache-dir -r /opt/pack/requirements.txt
COPY triton /models

USER 1000
ENV HOME=/tmp AWS_EC2_METADATA_DISABLED=true
CMD ["tritonserver", "--model-repository=/models", "--disable-auto-complete-config"]
