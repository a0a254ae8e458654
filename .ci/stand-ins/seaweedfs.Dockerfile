FROM localhost/python-base:3.11
COPY weed /usr/bin/
COPY busybox /usr/bin/wget
RUN install -d -o 1000 /data
USER 1000
WORKDIR /data
ENTRYPOINT ["weed"]
