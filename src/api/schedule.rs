//! When the cleaner runs.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{Timestamp, tz::TimeZone};

use super::{Cleaner, Invalid};

#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    pub(super) fn check(cleaner: &Cleaner) -> Result<Self, Invalid> {
        let zone = TimeZone::get(cleaner.time_zone.trim()).map_err(|_| {
            Invalid::new("spec.cleaner.timeZone", "is not an IANA time zone; write it as in Europe/Paris or UTC")
        })?;
        let invalid = |cause: &dyn ToString| {
            let remedy = "give five fields, as in \"0 * * * *\", or a macro such as @daily; a zone goes in timeZone";
            Invalid::new("spec.cleaner.schedule", format!("{}: {remedy}", cause.to_string().trim_end_matches('.')))
        };
        // Sloppy ranges are CronJob's `5/15`.
        let parser =
            CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true).build();
        let schedule = Self { cron: parser.parse(&cleaner.schedule).map_err(|error| invalid(&error))?, zone };
        match schedule.next_after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(schedule),
            None => Err(invalid(&"that date never comes")),
        }
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = self.cron.find_next_occurrence(&time.to_zoned_datetime(self.zone.clone()), false);
        next.ok().map(|next| next.timestamp())
    }

    /// The last occurrence that is not after `time`.
    pub fn latest(&self, time: Timestamp) -> Option<Timestamp> {
        let latest = self.cron.find_previous_occurrence(&time.to_zoned_datetime(self.zone.clone()), true);
        latest.ok().map(|latest| latest.timestamp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(schedule: &str, zone: &str) -> Result<Schedule, Invalid> {
        Schedule::check(&Cleaner { schedule: schedule.into(), time_zone: zone.into(), ..Cleaner::default() })
    }

    #[test]
    fn finds_the_next_run() {
        for (schedule, zone, after, next) in [
            ("@hourly", "UTC", "2027-01-02T10:00:00Z", "2027-01-02T11:00:00Z"),
            ("5/15 * * * *", "UTC", "2027-01-02T10:06:00Z", "2027-01-02T10:20:00Z"),
            ("0 0 ? * MON", "UTC", "2027-01-02T10:00:00Z", "2027-01-04T00:00:00Z"),
            // Either the day of the month or the day of the week is enough.
            ("0 0 15 * 0", "UTC", "2027-01-02T10:00:00Z", "2027-01-03T00:00:00Z"),
            ("0 9 * * *", "Europe/Paris", "2027-03-27T08:00:00Z", "2027-03-28T07:00:00Z"),
            // 02:30 is skipped in spring, and comes twice in autumn. Each day gets one run.
            ("30 2 * * *", "Europe/Paris", "2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z"),
            ("30 2 * * *", "Europe/Paris", "2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"),
        ] {
            let found = check(schedule, zone).unwrap().next_after(after.parse().unwrap());
            assert_eq!(found.unwrap().to_string(), next, "{schedule} after {after}");
        }
    }

    #[test]
    fn refuses_what_could_not_run() {
        for schedule in ["", "* * * * * *", "61 * * * *", "0 0 30 2 *", "@reboot", "TZ=UTC 0 * * * *"] {
            assert_eq!(check(schedule, "UTC").unwrap_err().field, "spec.cleaner.schedule", "{schedule}");
        }
        assert_eq!(check("@daily", "Mars/Olympus").unwrap_err().field, "spec.cleaner.timeZone");
    }
}
