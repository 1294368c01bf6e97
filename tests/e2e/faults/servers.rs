//! Two processes that come and go, behind a load balancer, and a third that only keeps boards.

use std::{cell::RefCell, rc::Rc};

use tonic::transport::Channel;

use super::replicas::Replicas;
use crate::harness::{Clock, Process, Site, Stores};

pub struct Servers {
    /// Its server is the one that watches the policy folder.
    pub site: Site,
    pub second: Process,
    /// The second's.
    pub clock: Clock,
    pub third: Process,
    pub balancer: Balancer,
    pub replicas: Option<Replicas>,
}

#[derive(Clone)]
pub struct Balancer(Rc<RefCell<[Channel; 2]>>);

impl Balancer {
    pub fn any(&self) -> Channel {
        self.0.borrow()[fastrand::usize(..2)].clone()
    }

    fn route(&self, place: usize, to: &Process) {
        self.0.borrow_mut()[place] = to.channel.clone();
    }
}

impl Servers {
    pub async fn beside(site: Site, replicas: Option<Replicas>) -> Self {
        let clock = Clock::new();
        let second = site.process_by(&clock).await;
        let channels = [site.server.channel.clone(), second.channel.clone()];
        let third = site.process("boards").await;
        Self { site, second, clock, third, balancer: Balancer(Rc::new(channels.into())), replicas }
    }

    pub fn replicated(&mut self) -> (&mut Replicas, &mut Stores) {
        (self.replicas.as_mut().unwrap(), self.site.stores.as_mut().unwrap())
    }

    /// Calls reach the old process until it has ended, and no longer: its port may go to another test.
    pub async fn replace(&mut self, place: usize, end: impl AsyncFnOnce(&mut Process)) {
        let Self { site, second, clock, third, balancer, .. } = self;
        if place == 2 {
            end(third).await;
            *third = site.process("boards").await;
        } else if place == 0 {
            end(&mut site.server).await;
            balancer.route(place, second);
            site.restart().await;
            balancer.route(place, &site.server);
        } else {
            end(second).await;
            balancer.route(place, &site.server);
            *second = site.process_by(clock).await;
            balancer.route(place, second);
        }
    }
}
