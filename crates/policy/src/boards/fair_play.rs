use std::collections::BTreeSet;

use upthread_domain::{
    UserId,
    board::{Channel, Origin},
};
use upthread_formula::Formula;

use super::{formula, rule::COMMENT_FACTORS, texts};
use crate::{
    document::{Field, optional},
    error::Fault,
    scope::Scope,
};

/// Each check is off unless it is set.
#[derive(Debug, Default)]
pub struct FairPlay {
    /// A comment for which this formula gives 0 earns no points for being written.
    pub quality: Option<Formula>,
    pub excluded_channels: BTreeSet<Channel>,
    pub ring: Option<Ring>,
    pub accounts_per_device: Option<u32>,
    pub network_actions_per_minute: Option<u32>,
    pub network_views_per_minute: Option<u32>,
    pub abnormal_daily_points: Option<f64>,
    pub allowed_users: BTreeSet<String>,
    /// These two hold plain hashes, since a policy does not depend on any database's key.
    pub allowed_devices: BTreeSet<i64>,
    pub allowed_networks: BTreeSet<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ring {
    /// The likes that two accounts must each give the other in a week to be partners.
    pub likes: u32,
    /// The most accounts in one ring. More who all like each other are a community.
    pub accounts: u32,
    /// The share of the likes that a user gives or gets that counts as most of them.
    pub share: f64,
    /// The share of its points that a like within a ring still earns.
    pub keeps: f64,
}

impl FairPlay {
    pub(super) fn parse(table: Field<'_>, scope: &Scope<'_>) -> Result<Self, Fault> {
        let [quality, channels, ring, accounts, actions, views, abnormal, users, devices, networks] =
            table.fields([
                "quality",
                "excluded_channels",
                "ring",
                "accounts_per_device",
                "network_actions_per_minute",
                "network_views_per_minute",
                "abnormal_daily_points",
                "allowed_users",
                "allowed_devices",
                "allowed_networks",
            ])?;
        let limit = |field: Option<Field<'_>>| optional(field, |field| field.count(1..=100_000));
        let hashes = |list| texts(list).iter().map(|text| Origin::hash(text)).collect();
        Ok(Self {
            quality: optional(quality, |field| {
                formula(field, COMMENT_FACTORS, |name| scope.check(name))
            }),
            excluded_channels: texts(channels).into_iter().map(Channel::from).collect(),
            ring: optional(ring, Ring::parse),
            accounts_per_device: limit(accounts),
            network_actions_per_minute: limit(actions),
            network_views_per_minute: limit(views),
            abnormal_daily_points: optional(abnormal, |field| field.amount()),
            allowed_users: texts(users),
            allowed_devices: hashes(devices),
            allowed_networks: hashes(networks),
        })
    }

    pub fn allows(&self, user: &Option<UserId>) -> bool {
        self.allowed_users.contains(UserId::or_empty(user))
    }
}

impl Ring {
    fn parse(table: Field<'_>) -> Result<Self, Fault> {
        let [likes, accounts, share, keeps] =
            table.fields(["likes", "accounts", "share", "keeps"])?;
        Ok(Self {
            likes: optional(likes, |field| field.count(1..=100_000)).unwrap_or(5),
            accounts: optional(accounts, |field| field.count(2..=1000)).unwrap_or(6),
            share: optional(share, |field| field.share()).unwrap_or(0.7),
            keeps: optional(keeps, |field| field.share()).unwrap_or(0.1),
        })
    }
}
