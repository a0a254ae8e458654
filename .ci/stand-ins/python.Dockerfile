FROM localhost/python-base:3.11
# The base has an older Python. conda's programs expect the folder that they were installed in.
ARG OFFLINE WHEELS
COPY python $OFFLINE/python
ENV PATH=$OFFLINE/python/bin:$PATH PIP_NO_INDEX=1 PIP_FIND_LINKS=$WHEELS PIP_TRUSTED_HOST=192.0.2.1
