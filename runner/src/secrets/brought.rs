//! A secret that a request brings.

use std::sync::Arc;

use crate::{HostPattern, Place, Rejection, Secret};

/// A secret that comes with a request, and is gone with it.
#[derive(Clone, Debug)]
#[must_use]
pub struct BroughtSecret {
    pub(crate) value: Secret,
    pub(crate) hosts: Option<Vec<HostPattern>>,
    pub(crate) places: Vec<Place>,
}

impl BroughtSecret {
    /// One that scripts are given as it is.
    pub fn new(value: impl Into<Arc<str>>) -> Self {
        Self { value: Secret::new(value), hosts: None, places: Place::DEFAULT.into() }
    }

    /// Binds it: scripts get a stand-in, and only these hosts get the value.
    pub fn hosts<T: AsRef<str>>(
        self,
        hosts: impl IntoIterator<Item = T>,
    ) -> Result<Self, Rejection> {
        let hosts = hosts
            .into_iter()
            .map(|host| HostPattern::for_secret(host.as_ref()))
            .collect::<Result<_, _>>()?;
        Ok(Self { hosts: Some(hosts), ..self })
    }

    /// Says where in a request a secret that has [`hosts`](Self::hosts) may stand. The default is a
    /// header.
    pub fn places(self, places: impl IntoIterator<Item = Place>) -> Result<Self, Rejection> {
        if self.hosts.is_none() {
            return Err(Place::without_hosts());
        }
        Ok(Self { places: places.into_iter().collect(), ..self })
    }
}
