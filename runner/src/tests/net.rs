//! Host patterns and address classes. Nothing here opens a socket.

use crate::*;

#[test]
fn addresses_are_classed() {
    let public = "1.1.1.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 2606:4700::1 \
                  ::ffff:1.1.1.1 64:ff9b::101:101 2002:101:101::";
    let not_public = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 \
                      192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 \
                      ::ffff:10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:c0a8:101:: 2001::1 2001:db8::1 fc00::1 fd12::1 \
                      fe80::1 fec0::1 ff02::1";
    for (list, expected) in [(public, true), (not_public, false)] {
        for address in list.split_whitespace() {
            assert_eq!(is_public_address(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[test]
fn an_entry_matches_its_hosts_and_no_others() {
    for (entry, host, port, expected) in [
        ("example.com", "example.com", 8443, true),
        ("Example.COM", "example.com.", 80, true),
        ("example.com", "api.example.com", 80, false),
        ("example.com:443", "example.com", 443, true),
        ("example.com:443", "example.com", 80, false),
        ("*.example.com", "a.b.example.com", 80, true),
        ("*.example.com", "example.com", 80, false),
        ("*.example.com", "badexample.com", 80, false),
        ("*.example.com", "a.example.com.evil.test", 80, false),
        ("*:443", "any.test", 443, true),
        ("bücher.test", "xn--bcher-kva.test", 80, true),
        ("127.0.0.1", "0x7f.1", 80, true),
        ("localhost", "127.0.0.1", 80, false),
        ("[::1]:80", "[0:0::1]", 80, true),
        ("[::1]", "::1", 81, true),
        ("*", "not a host", 80, false),
    ] {
        assert_eq!(
            NetGrants::local([entry]).unwrap().grants(host, port),
            expected,
            "{entry} for {host}:{port}"
        );
    }
    assert!(!NetGrants::default().grants("example.com", 80));
}

#[test]
fn a_malformed_entry_is_refused() {
    for entry in [
        "",
        "https://example.com",
        "example.com/path",
        "example.com:",
        "a:0",
        "a:65536",
        "a:+80",
        "::1",
        "*.",
        "*example.com",
        "a.*.com",
        "*.1.2.3.4",
        "user@example.com",
        "a b",
        "a.com,b.com",
        ".example.com",
        "10.0.0.0/8",
    ] {
        assert!(
            entry.parse::<HostPattern>().is_err_and(|no| no.is(codes::ALLOW_INVALID)),
            "{entry:?}"
        );
    }
}
