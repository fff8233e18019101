//! What the service asks of the operating system.

use std::path::Path;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpStream;

const WANTED_DESCRIPTORS: u64 = 65_536;

/// Three quarters of the memory of the machine, or of the container if that is less. Only Linux
/// tells.
pub fn default_total_memory_mb() -> Option<u64> {
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    Some((memory_bytes(read)? / 4 * 3) >> 20)
}

fn memory_bytes(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let totals = read("/proc/meminfo".as_ref())?;
    let kib = totals.lines().find_map(|line| {
        line.strip_prefix("MemTotal:")?.trim_end_matches("kB").trim().parse::<u64>().ok()
    })?;
    let groups = read("/proc/self/cgroup".as_ref()).unwrap_or_default();
    let mut least = kib << 10;
    // Each line is `ID:CONTROLLERS:PATH`. Version 2 has one hierarchy, which lists no controllers.
    for (controllers, own) in
        groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"))
    {
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
            }
            _ => continue,
        };
        // In a container the process's own group may be mounted as the root, which is the last of
        // the ancestors.
        let files = Path::new(own).ancestors().map(|group| Path::new(mount).join(group).join(file));
        least = files.filter_map(|file| read(&file)?.trim().parse().ok()).fold(least, u64::min);
    }
    Some(least)
}

/// Raises the limit on open files, which is often only 1024, as far as is useful and allowed, and
/// returns it.
pub fn claim_descriptors() -> usize {
    let limit = getrlimit(Resource::Nofile);
    let (now, wanted) = (
        limit.current.unwrap_or(u64::MAX),
        limit.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS),
    );
    let raised = now < wanted
        && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).is_ok();
    usize::try_from(if raised { wanted } else { now }).unwrap_or(usize::MAX)
}

/// Has the kernel end a connection whose peer stops reading, or vanishes without a word.
pub(super) fn drop_if_stalled(stream: &TcpStream, patience: Duration) {
    use rustix::net::sockopt;
    _ = sockopt::set_socket_keepalive(stream, true);
    _ = sockopt::set_tcp_keepidle(stream, patience.max(Duration::from_secs(1)));
    #[cfg(target_os = "linux")]
    {
        _ = sockopt::set_tcp_user_timeout(
            stream,
            patience.as_millis().min(i32::MAX as u128) as u32,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_above_the_process_counts() {
        let with_parent_limit = |limit: &'static str| {
            memory_bytes(|path| {
                Some(String::from(match path.to_str()? {
                    "/proc/meminfo" => "MemTotal:        8192 kB\nMemFree: 1 kB\n",
                    "/proc/self/cgroup" => "0::/system.slice/stepwell.service\n",
                    "/sys/fs/cgroup/system.slice/stepwell.service/memory.max" => "max\n",
                    "/sys/fs/cgroup/system.slice/memory.max" => limit,
                    _ => return None,
                }))
            })
        };
        assert_eq!(["1048576\n", "max\n"].map(with_parent_limit), [Some(1 << 20), Some(8 << 20)]);
    }

    #[test]
    fn the_process_s_own_group_counts_under_version_1() {
        for limited in [
            "/sys/fs/cgroup/memory/jobs/a/memory.limit_in_bytes",
            "/sys/fs/cgroup/memory/memory.limit_in_bytes",
        ] {
            let found = memory_bytes(|path| {
                Some(String::from(match path.to_str()? {
                    "/proc/meminfo" => "MemTotal: 8192 kB\n",
                    "/proc/self/cgroup" => "5:cpu,cpuacct:/other\n4:memory:/jobs/a\n0::/\n",
                    file if file == limited => "1048576\n",
                    file if file.ends_with("limit_in_bytes") => "9223372036854771712\n",
                    _ => return None,
                }))
            });
            assert_eq!(found, Some(1 << 20), "{limited}");
        }
    }
}
