//! What the service asks of the operating system.

use std::path::Path;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpStream;

const WANTED_DESCRIPTORS: u64 = 65_536;

/// Three quarters of the memory of the machine, or of the container if that is less. Only Linux tells.
pub fn default_total_memory_mb() -> Option<u64> {
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    Some((memory_bytes(read)? / 4 * 3) >> 20)
}

fn memory_bytes(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let totals = read("/proc/meminfo".as_ref())?;
    let kib = totals
        .lines()
        .find_map(|line| line.strip_prefix("MemTotal:")?.trim_end_matches("kB").trim().parse::<u64>().ok())?;
    let groups = read("/proc/self/cgroup".as_ref()).unwrap_or_default();
    let own = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let limits = own.ancestors().map(|group| Path::new("/sys/fs/cgroup").join(group).join("memory.max"));
    let limits = limits.chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".into()]);
    Some(limits.filter_map(|file| read(&file)?.trim().parse().ok()).fold(kib << 10, u64::min))
}

/// Raises the limit on open files, which is often only 1024, as far as is useful and allowed, and returns it.
pub fn claim_descriptors() -> usize {
    let limit = getrlimit(Resource::Nofile);
    let (now, wanted) = (limit.current.unwrap_or(u64::MAX), limit.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS));
    let raised = now < wanted && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).is_ok();
    usize::try_from(if raised { wanted } else { now }).unwrap_or(usize::MAX)
}

/// Has the kernel end a connection whose peer stops reading, or vanishes without a word.
pub(super) fn drop_if_stalled(stream: &TcpStream, patience: Duration) {
    use rustix::net::sockopt;
    _ = sockopt::set_socket_keepalive(stream, true);
    _ = sockopt::set_tcp_keepidle(stream, patience.max(Duration::from_secs(1)));
    #[cfg(target_os = "linux")]
    {
        _ = sockopt::set_tcp_user_timeout(stream, patience.as_millis().min(i32::MAX as u128) as u32);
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
}
