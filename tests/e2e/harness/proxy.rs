use std::{future::pending, pin::pin, sync::Arc};

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::{Notify, watch},
};

/// Stands between the server and one of its stores, so that a test can cut the line.
pub struct Proxy {
    pub address: String,
    line: watch::Sender<Line>,
    target: watch::Sender<String>,
    strand: Arc<Notify>,
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Open,
    Hung,
    Cut,
}

impl Proxy {
    pub async fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (line, state) = watch::channel(Line::Open);
        let ((target, leads_to), strand) =
            (watch::channel(target.to_owned()), Arc::new(Notify::new()));
        let stranded = strand.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (relay, stranded) =
                    (relay(client, leads_to.borrow().clone(), state.clone()), stranded.clone());
                tokio::spawn(async move {
                    let mut relay = pin!(relay);
                    tokio::select! {
                        () = &mut relay => {}
                        () = stranded.notified() => pending().await,
                    }
                });
            }
        });
        Self { address, line, target, strand }
    }

    /// As when a name is given another address: the connections that are open stay as they are.
    pub fn lead_to(&self, target: &str) {
        self.target.send_replace(target.into());
    }

    pub fn cut(&self) {
        self.line.send_replace(Line::Cut);
    }

    /// Connections stay open and nothing passes. What was held back arrives if the line is mended.
    pub fn hang(&self) {
        self.line.send_replace(Line::Hung);
    }

    /// The connections that are open hang for good, as after a failover. New ones work.
    pub fn strand(&self) {
        self.strand.notify_waiters();
    }

    pub fn mend(&self) {
        self.line.send_replace(Line::Open);
    }
}

async fn relay(mut client: TcpStream, target: String, mut line: watch::Receiver<Line>) {
    let Ok(mut store) = TcpStream::connect(target).await else { return };
    _ = (client.set_nodelay(true), store.set_nodelay(true));
    // The same copy throughout, because it holds bytes that are under way.
    let mut copy = pin!(copy_bidirectional(&mut client, &mut store));
    loop {
        let state = *line.borrow_and_update();
        if state == Line::Cut {
            return;
        }
        tokio::select! {
            biased;
            changed = line.changed() => if changed.is_err() { return },
            _ = &mut copy, if state == Line::Open => return,
        }
    }
}
