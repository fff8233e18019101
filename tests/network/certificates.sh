# Makes an authority, and one key with four certificates: signed, signed for another name, a client's, and self-signed.
set -e
openssl ecparam -name prime256v1 -genkey -noout -out key.pem
openssl ecparam -name prime256v1 -genkey -noout -out authority.key
openssl req -x509 -key authority.key -subj /CN=authority -out authority.pem
openssl req -x509 -key key.pem -subj /CN=self-signed -addext subjectAltName=IP:127.0.0.1 -out self-signed.pem

sign() {
  echo "subjectAltName=$2" > "$1.ext"
  openssl req -new -key key.pem -subj "/CN=$1" |
    openssl x509 -req -CA authority.pem -CAkey authority.key -CAcreateserial -extfile "$1.ext" -out "$1.pem"
}
sign signed IP:127.0.0.1
sign misnamed DNS:other.test
sign client DNS:client.test
