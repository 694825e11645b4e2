# A Fedora to try Haywain on, at http://127.0.0.1:8080/fcrepo/rest with the user fedoraAdmin.
#
#   FEDORA_PASSWORD=choose-one docker compose -f deploy/compose.yaml up
services:
  fedora:
    image: fcrepo/fcrepo:6.5.1-tomcat9
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      FEDORA_ADMIN_USERNAME: fedoraAdmin
      FEDORA_ADMIN_PASSWORD: ${FEDORA_PASSWORD:?choose a password}
      CATALINA_OPTS: -Dfcrepo.home=/fcrepo-home -Dfcrepo.jms.enabled=false
    volumes:
      - fedora:/fcrepo-home

volumes:
  fedora:
