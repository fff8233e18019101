//! Locales and time zones, from ICU4X.
//!
//! ICU4X's number and date formatters choose and round by rules of their own, so for those the guest is given the
//! locale's data and lays out the parts itself, as ECMA-402 says.

mod calendar;
mod data;
mod digits;
mod locales;
mod numbers;
mod text;
mod zones;

pub(super) use zones::zone_long_name;

use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.quick("intl.defaultLocale", locales::default);
    ops.quick("intl.transformLocale", locales::transform);

    ops.quick("intl.data", data::table);
    ops.quick("intl.round", digits::round);
    ops.quick("intl.plural", digits::plural);
    ops.quick("intl.pluralCategories", digits::plural_categories);

    ops.linear("intl.compare", text::compare);
    ops.quick("intl.collatorDefaults", text::collator_defaults);
    ops.quick("intl.listTemplate", text::list_template);
    ops.linear("intl.segment", text::segment);
    ops.linear("intl.changeCase", text::change_case);

    ops.quick("intl.zone", zones::canonical);
    ops.quick("intl.zoneOffset", zones::offset);
    ops.quick("intl.zoneName", zones::name);
}
