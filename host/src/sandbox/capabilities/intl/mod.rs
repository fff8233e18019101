//! Locales and time zones, from ICU4X.
//!
//! ICU4X's number and date formatters choose and round by rules of their own, so for those the
//! guest is given the locale's data and lays out the parts itself, as ECMA-402 says.

mod calendar;
mod data;
mod digits;
mod effort;
mod locales;
mod numbers;
mod text;
mod zones;

pub(super) use zones::zone_long_name;

use crate::sandbox::calls::Effect::{Pure, Reads};
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.quick("intl.defaultLocale", Reads, locales::default);
    ops.quick("intl.transformLocale", Pure, locales::transform);

    ops.quick("intl.data", Pure, data::table);
    ops.quick("intl.round", Pure, digits::round);
    ops.quick("intl.plural", Pure, digits::plural);
    ops.quick("intl.pluralCategories", Pure, digits::plural_categories);

    ops.steep("intl.compare", Pure, text::compare);
    ops.quick("intl.collatorDefaults", Pure, text::collator_defaults);
    ops.quick("intl.listTemplate", Pure, text::list_template);
    ops.linear("intl.segment", Pure, text::segment);
    ops.steep("intl.changeCase", Pure, text::change_case);

    ops.quick("intl.zone", Reads, zones::canonical);
    ops.quick("intl.zoneOffset", Reads, zones::offset);
    ops.quick("intl.zoneName", Reads, zones::name);
}
