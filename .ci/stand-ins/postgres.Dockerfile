FROM localhost/python-base:3.11
# conda's programs expect the folder that they were installed in.
ARG OFFLINE
COPY postgres $OFFLINE/postgres
COPY postgres-entrypoint /usr/local/bin/
ENV PATH=$OFFLINE/postgres/bin:$PATH PGDATA=/var/lib/postgresql/data
RUN useradd --uid 999 postgres && install -d -o postgres -m 700 $PGDATA
USER postgres
STOPSIGNAL SIGINT
ENTRYPOINT ["postgres-entrypoint"]
