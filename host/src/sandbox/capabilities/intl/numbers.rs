//! What a locale writes in and around a number.

use icu::decimal::provider::{
    Baked as DecimalData, DecimalCompactLongV1, DecimalCompactShortV1, DecimalDigitsV1,
    DecimalSymbolsV1,
};
use icu::experimental::dimension::currency::CurrencyType;
use icu::experimental::dimension::provider::currency::essentials::CurrencyEssentialsV1;
use icu::experimental::dimension::provider::currency::extended::CurrencyExtendedDataV1;
use icu::experimental::dimension::provider::currency::fractions::CurrencyFractionsV1;
use icu::experimental::dimension::provider::currency::patterns::CurrencyPatternsDataV1;
use icu::experimental::dimension::provider::currency::symbols::{
    CurrencyDecimalSymbolsV1, CurrencySymbolsV1,
};
use icu::experimental::dimension::provider::percent::DecimalPercentV1;
use icu::experimental::dimension::provider::units::categorized_display_names::*;
use icu::experimental::provider::Baked;
use icu::pattern::DoublePlaceholderPattern;
use icu_provider::prelude::*;

use super::data::Table;

impl Table {
    /// The data for a numbering system is there only where it differs from the locale's own.
    fn load_for<M: DataMarker>(
        &self,
        provider: &dyn DataProvider<M>,
        system: &str,
    ) -> Option<DataPayload<M>> {
        self.load(provider, system).or_else(|| self.load(provider, ""))
    }
}

pub(super) fn symbols(table: &mut Table, system: &str) -> Option<()> {
    let symbols = table.load_for::<DecimalSymbolsV1>(&DecimalData, system)?;
    let symbols = symbols.get();
    let digits_of = if system.is_empty() { symbols.numsys() } else { system };
    let id = DataIdentifierBorrowed::for_marker_attributes(
        DataMarkerAttributes::try_from_str(digits_of).ok()?,
    );
    let digits = DataProvider::<DecimalDigitsV1>::load(
        &DecimalData,
        DataRequest { id, ..DataRequest::default() },
    )
    .ok()?;
    let sizes = symbols.grouping_sizes;
    table.set("system", digits_of);
    table.set("digits", String::from_iter(digits.payload.get()));
    table.set("decimal", symbols.decimal_separator());
    table.set("group", symbols.grouping_separator());
    table.set("grouping", format!("{} {} {}", sizes.primary, sizes.secondary, sizes.min_grouping));
    table.set("minus", symbols.minus_sign_prefix());
    table.set("plus", symbols.plus_sign_prefix());

    let percent = table.load_for::<DecimalPercentV1>(&Baked, system)?;
    table.set("percent", percent.get().unsigned_pattern.interpolate_to_string(["{0}"]));
    table.set("percent-", percent.get().signed_pattern.interpolate_to_string(["{0}", "{-}"]));

    let money = table.load_for::<CurrencyEssentialsV1>(&Baked, system)?;
    let money = money.get();
    let mut set = |key, pattern: Option<&DoublePlaceholderPattern>| {
        table.set(
            key,
            pattern
                .map(|pattern| pattern.interpolate_to_string(["{0}", "{1}"]))
                .unwrap_or_default(),
        );
    };
    set("standard", Some(money.get_positive(false, false)));
    set("standard-", money.get_negative(false, false));
    set("accounting", Some(money.get_positive_accounting(false, false)));
    set("accounting-", money.get_negative_accounting(false, false));

    let named = table.load::<CurrencyPatternsDataV1>(&Baked, "")?;
    table.set_plural("named", &|number, rules| {
        named.get().get(number, rules).interpolate_to_string(["{0}", "{1}"])
    });
    Some(())
}

/// For each magnitude at which the form changes: `6` is the pattern, and `6e` the power of ten that
/// it stands for.
pub(super) fn compact(table: &mut Table, width: &str) -> Option<()> {
    let patterns: DataPayload<DecimalCompactShortV1> = match width {
        "long" => table.load::<DecimalCompactLongV1>(&DecimalData, "")?.cast(),
        _ => table.load::<DecimalCompactShortV1>(&DecimalData, "")?,
    };
    for entry in patterns.get().0.iter() {
        let magnitude = entry.sized;
        table.set_patterns(&magnitude.to_string(), &entry.variable);
        table.set(
            &format!("{magnitude}e"),
            magnitude.checked_sub(entry.variable.get_default().0.get())?.to_string(),
        );
    }
    Some(())
}

pub(super) fn currency(table: &mut Table, code: &str) -> Option<()> {
    let fractions =
        DataProvider::<CurrencyFractionsV1>::load(&Baked, DataRequest::default()).ok()?.payload;
    table.set(
        "fraction",
        fractions.get().resolve(CurrencyType::try_from_str(code).ok()?).digits.to_string(),
    );
    for (key, attributes) in [("symbol", code), ("narrowSymbol", &format!("{code}n"))] {
        if let Some(symbol) = table.load::<CurrencySymbolsV1>(&Baked, attributes) {
            table.set(key, symbol.get().as_str());
        }
    }
    if let Some(names) = table.load::<CurrencyExtendedDataV1>(&Baked, code) {
        table.set_plural("name", &|number, rules| names.get().get(number, rules).to_owned());
    }
    if let Some(symbols) = table.load::<CurrencyDecimalSymbolsV1>(&Baked, code) {
        table.set("decimal", symbols.get().decimal_separator());
        table.set("group", symbols.get().grouping_separator());
    }
    Some(())
}

pub(super) fn unit(table: &mut Table, width_and_unit: &str) -> Option<()> {
    macro_rules! first_of {
        ($($marker:ty),*) => {
            None::<DataPayload<UnitsNamesAreaCoreV1>>
                $(.or_else(|| table.load::<$marker>(&Baked, width_and_unit).map(DataPayload::cast)))*
        };
    }
    // ICU4X files a unit by its quantity, and by how usual it is in the locale.
    let names = first_of! {
        UnitsNamesDurationCoreV1, UnitsNamesDurationExtendedV1, UnitsNamesDurationOutlierV1,
        UnitsNamesLengthCoreV1, UnitsNamesLengthExtendedV1, UnitsNamesLengthOutlierV1,
        UnitsNamesMassCoreV1, UnitsNamesMassExtendedV1, UnitsNamesMassOutlierV1,
        UnitsNamesVolumeCoreV1, UnitsNamesVolumeExtendedV1, UnitsNamesVolumeOutlierV1,
        UnitsNamesAreaCoreV1, UnitsNamesAreaExtendedV1, UnitsNamesAreaOutlierV1
    }?;
    table.set_patterns("unit", &names.get().elements);
    Some(())
}
