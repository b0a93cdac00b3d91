# One image for every part of Berth. Build it from the root of the repository:
#   docker build --file infra/Dockerfile --tag berth .

FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:24-bookworm-slim
COPY --from=build /source/package.json /opt/berth/
COPY --from=build /source/dist /opt/berth/dist
# A new volume takes the owner of the folder that it is mounted on.
RUN ln -s /opt/berth/dist/berth.cjs /usr/local/bin/berth \
  && install -d -o node -g node -m 700 /var/lib/berth /var/lib/berth-join
USER node
ENV BERTH_DATA=/var/lib/berth
ENTRYPOINT ["berth"]
CMD ["--help"]
